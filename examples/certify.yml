# Copy to .github/workflows/certify.yml. The job fails unless the preset is certified.
name: certify
on: [push, pull_request]
permissions:
  contents: read
jobs:
  certify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # requirements.txt lists your model's libraries, and stppcheck by its Git URL.
      - run: pip install -r requirements.txt
      - run: stppcheck certify --adapter mypreset --data data/train.jsonl --out certificate
      # certificate.json, report.html and badge.svg, also after a failure.
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: certificate
          path: certificate
