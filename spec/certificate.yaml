# What a certificate asks for beyond the requirements themselves, and what it must say.

efforts: [standard, thorough]

# Before this version, the checks ran on inputs of their own and not on the targets that are scored.
audited_since: "1.1"

# What a certified preset earns, from the capabilities of evaluation.yaml that were checked.
# The first tier that it meets is its tier: a preset that only samples has a sample-KDE NLL.
tiers:
  exact: [[exact_likelihood]]
  approximate: [[likelihood], [event_sampler]]
profiles:
  core: [[likelihood]]
  nll: [[exact_likelihood]]
  predictive: [[wait_sampler]]
  generative: [[event_sampler]]
  autoregressive: [[event_sampler]]
  surface: [[intensity]]
  full: [[exact_likelihood, event_sampler, intensity]]

# A model's answers on a probe of the data tell whether two runs used one model. The probe is the
# start of the longest sequence. Each method's results are averaged in `blocks`, on a log scale.
probe:
  size: {events: 2048, contexts: 32, methods: null}
  expensive: {events: 24, contexts: 4, methods: 1}
  blocks: 4
  # How far a mean may move: more than between two machines, and less than after any refit.
  within: {float64: 1.0e-8, float32: 2.0e-5}
  # Answers that differ between two calls are asked for `repeats` times, and each side allows
  # `noise` standard deviations more. Together that is 10 standard errors of the difference.
  repeats: 8
  noise: 2.5

limits:
  - The checks see outputs only. They cannot show that this is the model that its name or paper describes.
  - They cannot show that test data was kept out of training, scaling or the choice of an epoch, or that a split is fair.
  - A pass says that the model agrees with itself, not that it fits the data well.
  - The inputs are a finite sample, so an adapter written to recognise them can pass. Re-run with a seed of your own.
  - The digest shows that the record is whole, not who made it. Only a re-run shows that the outcomes are true.
