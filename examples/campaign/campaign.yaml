# stppcheck campaign examples/campaign/campaign.yaml --out results/example
presets:
  poisson: poisson
  hawkes: hawkes
  renewal: renewal.py
datasets:
  calm: {train: calm_train.jsonl, test: calm_test.jsonl}
  clustered: {train: clustered_train.jsonl, test: clustered_test.jsonl}
seeds: [0, 1]
evaluate: {K: 100}
