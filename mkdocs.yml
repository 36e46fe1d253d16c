site_name: rocreport
site_description: From a YAML spec to one offline HTML report on a classifier or a diagnostic test
exclude_docs: |
  *.py
  *.yaml
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn

theme:
  name: material
  font: false
  features: [navigation.sections, navigation.footer, content.code.copy]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: {icon: material/weather-night, name: Switch to dark}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: {icon: material/weather-sunny, name: Switch to light}

plugins: [search, offline, rocreport]
# Search from disk needs this script, which the offline plugin would otherwise load from a CDN.
extra: {polyfills: [assets/iframe-worker.js]}
markdown_extensions: [pymdownx.superfences, {toc: {permalink: true}}]

nav:
  - index.md
  - Recipes: [recipes/diagnostic.md, recipes/risk.md, recipes/readers.md, recipes/rare.md, recipes/classes.md, recipes/fairness.md, gate.md]
  - Your data: [guessing.md, tables.md, designs.md, repeats.md, derived.md, large-data.md, models.md, python.md]
  - Your report: [spec.md, parameters.md, words.md, report.md, privacy.md, export.md, embedding.md]
  - Kinds:
      - kinds/roc.md
      - kinds/threshold.md
      - kinds/zones.md
      - kinds/scorecard.md
      - kinds/precision_recall.md
      - kinds/lift.md
      - kinds/calibration.md
      - kinds/decision_curve.md
      - kinds/multiclass.md
      - kinds/multilabel.md
      - kinds/bayes.md
      - kinds/likelihood_ratio.md
      - kinds/error_shading.md
      - kinds/gaussian_classifier.md
      - kinds/histogram.md
      - kinds/participants.md
      - kinds/sample_size.md
      - kinds/chart.md
      - kinds/text.md
  - Reference: [commands.md, results.md, methods.md, speed.md, limits.md, stability.md, plugins.md, development.md]
