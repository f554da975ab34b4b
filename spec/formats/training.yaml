- id: run-result
  title: Result of one training run
  description: Seahorse's test NLL for one fit, with its units, its kind and the data's normalisation.
  file: run_result.json
  encoding: json
  marks: [test_nll, norm_stats, nll_report_space]
  schema: run-result.json
  identities:
    - statement: Contexts = scored + missing, and the temporal and spatial NLLs add up to the joint one.
      check: seahorse.training:sums
    - statement: >-
        NLL_raw = NLL_normalised + log(σ_t σ_x σ_y), and `test_nll` is in the units that its label
        says. It skips first events and the training route may not, which can move it by
        `first_events` nats. So it counts as unconverted, or as converted with a minus, when it is
        within `share` of the log Jacobian of that value.
      check: seahorse.training:units
      parameters: {share: 0.1, first_events: 0.2}
    - statement: An approximate NLL is not labelled exact, and the test NLL is a number.
      check: seahorse.training:headline
    - statement: The number of contexts is the number of targets in the test data.
      check: seahorse.training:data
      needs: [test]

- id: resolved-config
  title: Configuration of one training run
  description: Recognised, and never parsed. `run_result.json` holds the same settings.
  file: resolved_config.yaml
  encoding: yaml

- id: bench-results
  title: Results of a bench
  description: One `run_result.json` object for each preset, data set and seed.
  file: results.json
  encoding: json
  marks: [test_nll, dataset_id]
  common_name: true
  schema: bench-results.json
  identities:
    - statement: There is one run for each preset, data set and seed that the bench set out to fit.
      check: seahorse.bench:cells
    - statement: Each run meets the schema and the identities of `run_result.json`.
      check: seahorse.bench:runs
    - statement: The index repeats each run's fields.
      check: seahorse.bench:index
      needs: [bench-cell-index]
    - statement: >-
        A table's cell is the mean and sample standard deviation over seeds, to the digits shown.
        The table of exact NLLs holds the exact, raw runs and no others.
      check: seahorse.bench:tables
      parameters: {decimals: 4}
    - statement: The two copies of the data manifest are equal, and the test data's hash is in it.
      check: seahorse.bench:data
      needs: [bench-data-manifest]

- id: bench-cell-index
  title: Index of a bench's runs
  description: One row for each run of `results.json`.
  file: cell_index.json
  encoding: json
  part_of: [bench-results]
  schema: bench-cell-index.json

- id: bench-meta
  title: Settings of a bench
  description: The presets, data sets and seeds that were asked for.
  file: bench_meta.json
  encoding: json
  part_of: [bench-results]
  schema: bench-meta.json

- id: bench-data-manifest
  title: Data of a bench
  description: The SHA-256 of each data file's bytes.
  file: data_manifest.json
  encoding: json
  marks: [source_fingerprint]
  common_name: true
  part_of: [bench-results, run-result]
  schema: bench-data-manifest.json

- id: bench-table
  title: Table of a bench
  description: Presets by data sets. A cell is "mean ± sd" over seeds, or the mean alone.
  file: table_test_nll_*.csv
  encoding: csv
  part_of: [bench-results]
