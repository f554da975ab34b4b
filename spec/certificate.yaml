# What a certificate asks for beyond the requirements themselves, and what it must say.

efforts: [standard, thorough]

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

limits:
  - The checks see outputs only. They cannot show that this is the model that its name or paper describes.
  - They cannot show that test data was kept out of training, scaling or the choice of an epoch, or that a split is fair.
  - A pass says that the model agrees with itself, not that it fits the data well.
  - The inputs are a finite sample, so an adapter written to recognise them can pass. Re-run with a seed of your own.
  - The digest shows that the record is whole, not who made it. Only a re-run shows that the outcomes are true.
