- id: tftool-diagrams
  name: Diagrams match their sources
  entry: tftool diagram build --check
  language: python
  pass_filenames: false
  always_run: true

- id: tftool-fragments
  name: Release-note fragments are well-formed
  entry: tftool notes check --version unreleased
  language: python
  pass_filenames: false
  always_run: true
