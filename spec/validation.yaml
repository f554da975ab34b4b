# What `stppcheck validate` reads, how closely numbers must agree, and what it can report.

# Checked before a file is loaded.
limits:
  text_bytes: 67108864       # 64 MiB: one JSON, JSON Lines or CSV file
  array_bytes: 1073741824    # 1 GiB: one .npy or .npz, on disk and once decompressed
  arrays: 1000               # in one .npz
  nesting: 64                # levels of JSON brackets

# A stored number agrees with a recomputed one within absolute + relative × |recomputed|.
# Each entry is [absolute, relative].
agreement:
  # The same float64 arithmetic, perhaps summed in another order.
  float64: [1.0e-14, 1.0e-9]
  # The writer summed in float32.
  float32: [5.0e-6, 2.0e-6]
  # Libraries approximate the finite-sample law of the KS distance in different ways.
  p_value: [1.0e-290, 2.0e-4]

findings:
  - id: damaged-file
    severity: error
    meaning: The file cannot be read as what its name says it is.
    advice: Ask for the file again. It was cut short, corrupted or edited by hand.
  - id: unsafe-file
    severity: error
    meaning: >-
      The file is past a limit of size or nesting, holds pickled objects, is not a regular file,
      or is a link that leads out of the folder. It was not loaded.
    advice: Ask for the plain files that the evaluation wrote.
  - id: newer-format
    severity: error
    meaning: The file was written by a later release, in a format that this one does not know.
    advice: Upgrade stppcheck. Nothing is known to be wrong with the file.
  - id: missing-file
    severity: error
    meaning: A file that belongs to the result is not in its folder.
    advice: Ask for the whole output folder. A number without its rows cannot be checked.
  - id: lone-file
    severity: warning
    meaning: A file was given on its own, and the rest of its result is not beside it.
    advice: Put the whole output folder together and validate that.
  - id: schema-violation
    severity: error
    meaning: A key or array is missing, or has the wrong type or shape.
    advice: Write the file again with the program that made it; `stppcheck explain` gives the format.
  - id: impossible-value
    severity: error
    meaning: A row holds a value that its definition rules out.
    advice: Do not use the scores. The model breaks the definition, or the rows were edited.
  - id: broken-index
    severity: error
    meaning: The rows are not each target once and in order, or a target set breaks its rule.
    advice: Evaluate again. Rows were dropped, repeated or moved after they were scored.
  - id: rows-disagree
    severity: error
    meaning: A stored row is not what the other arrays, or the stored draws, give.
    advice: Evaluate again. The arrays were edited or come from different runs.
  - id: summary-mismatch
    severity: error
    meaning: A summary value is not what its rows give.
    advice: Do not quote the claimed value. The summary or its rows changed after the run.
  - id: records-disagree
    severity: error
    meaning: Two records of the same fact differ.
    advice: Evaluate again. A file was edited, or files of different runs were mixed.
  - id: routes-disagree
    severity: error
    meaning: Two routes to the same quantity differ by more than the spec's tolerance.
    advice: Run `pytest conformance` on the model to find which route is wrong.
  - id: data-mismatch
    severity: error
    meaning: The result was not computed on the whole of the test data given.
    advice: Check that `--test` names the right file; if it does, evaluate again on that file.
  - id: partial-data
    severity: warning
    meaning: The run says that some of its targets have no score.
    advice: Compare it only with runs that scored the same targets.
  - id: rows-lost
    severity: error
    meaning: A mean leaves out rows that have no value, and does not say so.
    advice: Do not rank on this mean. Use `stppcheck evaluate`, which counts every target.
  - id: nan-headline
    severity: error
    meaning: A headline value is not a finite number.
    advice: Check the data for NaN and for sequences too short to score, then evaluate again.
  - id: nll-not-raw
    severity: warning
    meaning: The NLL is in the model's normalised units, and the file says so.
    advice: Add log(σ_t σ_x σ_y) before comparing it with any other model's.
  - id: nll-claimed-raw
    severity: error
    meaning: The NLL is labelled raw, but is in the model's normalised units.
    advice: Add log(σ_t σ_x σ_y), or label the value `native`.
  - id: unit-conversion
    severity: error
    meaning: The raw NLL is not the normalised NLL plus the log of the Jacobian.
    advice: Convert with NLL_raw = NLL_normalised + log(σ_t σ_x σ_y). The sign is plus.
  - id: implausible-nll
    severity: warning
    meaning: The test NLL is far from the same run's NLL by its training route.
    advice: Ask for the rows of an evaluation. Very short sequences can explain the gap.
  - id: approximate-labelled-exact
    severity: error
    meaning: An approximate NLL is labelled exact.
    advice: Label it approximate, and keep it out of tables of exact likelihoods.
  - id: crash-as-unavailable
    severity: warning
    meaning: A metric is recorded as unavailable, but its reason is an exception.
    advice: Do not read it as a capability that the model lacks. Fix the crash and evaluate again.
  - id: void-result
    severity: error
    meaning: The run's own audit found that its scores are not those of a forecast.
    advice: Quote none of its scores. Run `pytest conformance` on the model with `--data`.
  - id: unfinished-run
    severity: error
    meaning: The run stopped before it had written everything that it set out to.
    advice: Evaluate again and let the run finish.
  - id: possibly-unfinished
    severity: warning
    meaning: The last section is absent, and the file does not say whether it was asked for.
    advice: Ask whether the run was meant to stop here. Seahorse saves after every section.
  - id: deprecated-metric
    severity: warning
    meaning: The result holds a metric that the spec has replaced.
    advice: Quote its successor; `stppcheck explain` gives the reason.
  - id: legacy-estimator
    severity: warning
    meaning: The metric has the name of one in the spec, and another estimator or scale.
    advice: Compare it only with values from the same program and the same number of draws.
