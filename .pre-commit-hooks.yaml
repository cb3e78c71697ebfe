- id: cheap-labor
  name: cheap-labor guard
  description: Refuses a commit that changes a fragile file without its partners.
  entry: cheap-labor check --staged
  language: python
  pass_filenames: false
  always_run: true
  # Otherwise pre-commit hides the warnings of a hook that passes.
  verbose: true
  stages: [pre-commit]
