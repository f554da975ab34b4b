- id: sequences
  title: Event sequences
  description: >-
    One sequence a line, with `times` and, if it has them, `locations`, `marks` and the window
    `t0`, `t1`. The schema describes one line.
  file: "*.jsonl"
  encoding: jsonl
  marks: [times, events, locations, locs, location, x, time_since_start]
  common_name: true
  schema: sequence.json
  identities:
    - statement: Every line can be read, with finite numbers, rising times and lists of one length.
      check: data:sequences

- id: ground-truth
  title: Ground-truth parameters
  description: A travelling-wave Hawkes process over a constant background, as `--gt-params` takes it.
  file: gt_params.json
  encoding: json
  marks: [background, adjacency, kernel]
  schema: ground-truth.json
  identities:
    - statement: Every parameter is finite, and each range runs upwards.
      check: data:ground_truth
