- id: wiring
  level: MUST
  statement: >-
    The adapter loads, has at least one method that can be checked, and each of its methods
    answers a small typical input with arrays of the contract's shapes.
  rationale: It runs first and blocks the rest, so that one wrong shape is one message.
  check: test_methods_answer_with_the_shapes_of_the_contract
  needs: []
