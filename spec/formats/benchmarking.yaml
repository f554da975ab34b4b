- id: certificate
  title: Certificate
  description: >-
    What `stppcheck certify` found: the verdict, each requirement's outcome, and the hashes of the
    spec, adapter, model and data. `stppcheck verify` checks that it is intact.
  file: certificate.json
  encoding: json
  marks: [verdict, requirements, digest]
  schema: certificate.json
  identities:
    - statement: Its digest matches, and its verdict follows from its outcomes.
      check: stppcheck.conformance.certificate.verify:as_findings

- id: campaign
  title: Campaign
  description: The presets, data sets and seeds that `stppcheck campaign` certifies, evaluates and compares.
  file: campaign.yaml
  encoding: yaml
  schema: campaign.json
