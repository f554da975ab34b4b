# What a requirement, a metric or a certificate's tier may need, beside the adapter's methods.
# An entry with `from` is met by any one of its lists. `means` completes "it needs ...".

# Facts that follow from the adapter's declarations.
exact_tier: {means: an nll_kind other than framework_approx}
approximate_tier: {means: the nll_kind framework_approx}
closed_form: {means: the nll_kind exact}
places: {means: one or more coordinates}
no_places: {means: no coordinates}
marks: {means: a forecast mark}
no_marks: {means: no forecast marks}
unscored_marks: {means: marks that are read and not forecast}
no_unscored_marks: {means: "no unscored marks, which nothing can draw"}
categories: {means: a categorical mark}
interval_marks: {means: an interval mark}
box: {means: "a domain, either a box or a polygon"}
gauss_box: {means: "a box of one or two dimensions, over which a Gauss rule can integrate"}
points: {means: coordinates or marks}
place_mixture: {means: a density of the place that is described as a mixture of Gaussians}
countable_marks: {means: "no marks but categories, with at most 100,000 combinations"}
few_categories:
  means: so few categories and such short sequences that each category can be scored in turn

countable:
  means: no coordinates, and no marks but categories
  from: [[no_places, countable_marks]]

# The likelihood.
event_likelihood:
  means: log_prob or total_log_prob
  from: [[log_prob], [total_log_prob]]
own_likelihood:
  means: log_prob, total_log_prob or window_log_prob
  from: [[event_likelihood], [window_log_prob]]
assembled_likelihood:
  means: a compensator with a joint intensity
  from: [[compensator, intensity]]
likelihood:
  means: log_prob, or a compensator with a joint intensity
  from: [[own_likelihood], [assembled_likelihood]]
exact_likelihood:
  means: a likelihood whose nll_kind is not framework_approx
  from: [[likelihood, exact_tier]]

# The wait.
own_intensity:
  means: intensity_grid or window_log_prob
  from: [[intensity_grid], [window_log_prob]]
own_compensator:
  means: cumulative_hazard or window_log_prob
  from: [[cumulative_hazard], [window_log_prob]]
exact_ground:
  means: ground_intensity, or a joint intensity that can be summed over categories
  from: [[ground_intensity], [own_intensity, countable]]
ground:
  means: ground_intensity, or intensity_grid on a box or on categories
  from: [[exact_ground], [intensity_grid, gauss_box, countable_marks]]
compensator:
  means: cumulative_hazard or ground_intensity, or intensity_grid on a box or on categories
  from: [[own_compensator], [ground]]

# The point, given the wait.
factors:
  means: spatial_log_density if there are coordinates, and mark_log_density if there are marks
  from:
    - [spatial_log_density, no_marks]
    - [spatial_log_density, mark_log_density]
    - [no_places, mark_log_density]
    - [no_places, no_marks]
intensity:
  means: intensity_grid, or ground_intensity with the density of the place and of the marks
  from: [[own_intensity], [ground, factors]]
spatial_density:
  means: spatial_log_density, or intensity_grid with a ground intensity
  from: [[spatial_log_density], [places, own_intensity, ground, countable_marks]]
mark_density:
  means: mark_log_density, or a joint intensity
  from:
    - [mark_log_density]
    - [marks, own_intensity, countable_marks]
    - [marks, own_intensity, ground, no_places]
    - [marks, own_intensity, ground, spatial_log_density]
    # A sum over noisy scores would move their noise from the marks' part into the wait's.
    - [marks, event_likelihood, few_categories, exact_tier]

mark_law:
  means: mark_log_density, intensity_grid or a likelihood
  from: [[mark_log_density], [own_intensity], [own_likelihood]]

# The parts of the NLL. One of them may be what the whole leaves after the others.
known_place: {means: a spatial density if there are coordinates, from: [[no_places], [spatial_density]]}
known_mark: {means: a density of the marks if there are any, from: [[no_marks], [mark_density]]}
time_part:
  means: a ground intensity, or a likelihood with the densities of the place and of the marks
  from: [[ground], [likelihood, known_place, known_mark]]
place_part:
  means: a spatial density, or a likelihood with a ground intensity and the density of any marks
  from: [[spatial_density], [likelihood, ground, known_mark]]
mark_part:
  means: a density of the marks, or a likelihood with a ground intensity and any spatial density
  from: [[mark_density], [likelihood, ground, known_place]]

# Draws.
own_sampler:
  means: sample_next or rollout
  from: [[sample_next], [rollout]]
exact_places:
  means: sample_space or place_mixture
  from: [[sample_space], [place_mixture, spatial_log_density, no_marks]]
place_sampler:
  means: sample_space, or a spatial density on a box
  from: [[exact_places], [spatial_density, box]]
point_sampler:
  means: sample_space or a spatial density on a box, and the chances of any categories
  from:
    - [no_places, no_marks]
    - [place_sampler, no_marks]
    - [no_places, mark_density, countable_marks]
    - [place_sampler, mark_density, countable_marks]
wait_sampler:
  means: sample_next, or a compensator to invert
  from: [[own_sampler], [compensator]]
next_place_sampler:
  means: sample_next, or a compensator with sample_space or with a spatial density on a box
  from: [[places, own_sampler], [compensator, place_sampler]]
path_sampler:
  means: rollout, or draws of the whole next event and no unscored marks, which nothing can draw
  from: [[rollout], [event_sampler, no_unscored_marks]]
surface:
  means: intensity_grid, or a ground intensity with a spatial density
  from: [[places, intensity, countable_marks], [ground, spatial_density]]
event_sampler:
  means: sample_next, or a compensator with sample_space or with a spatial density on a box
  from: [[own_sampler], [compensator, point_sampler]]

# What the suite can hold against what. Under framework_approx, a method that proves noisy counts
# for none of these; the audit of the scored targets checks it.
approximate_log_prob: {means: a framework_approx likelihood that changes from call to call}
wait_method:
  means: ground_intensity or cumulative_hazard
  from: [[ground_intensity], [cumulative_hazard], [intensity_grid, countable]]
ground_method:
  means: ground_intensity
  from: [[ground_intensity], [intensity_grid, countable]]
point_method:
  means: intensity_grid, or the density of the place and of the marks
  from: [[factors], [intensity_grid]]
wait_law:
  means: a likelihood, an intensity or a compensator
  from: [[compensator], [own_likelihood], [intensity_grid]]
point_law:
  means: a likelihood, a joint intensity, or the density of the place or of the marks
  from: [[spatial_log_density], [mark_log_density], [points, intensity_grid], [points, own_likelihood]]
place_law:
  means: spatial_log_density, or a likelihood or joint intensity with no marks but categories
  from: [[spatial_log_density], [intensity_grid, countable_marks], [own_likelihood, countable_marks]]
draws:
  means: sample_next, sample_space or rollout
  from: [[own_sampler], [sample_space]]
density:
  means: a likelihood, an intensity or a density
  from: [[wait_law], [point_law]]
forecast:
  means: a likelihood, an intensity, a density or a sampler
  from: [[density], [draws]]
