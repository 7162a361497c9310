# A deleted file can break a recipe, and pre-commit passes on no deletion, so both hooks always run.
- id: assemble-check
  name: assemble build --check
  description: Fail on a fault in any recipe, or on a stale blueprint
  entry: assemble build --check
  language: rust
  pass_filenames: false
  always_run: true
- id: assemble-build
  name: assemble build
  description: Check every recipe, and bring the blueprints up to date
  entry: assemble build
  language: rust
  pass_filenames: false
  always_run: true
