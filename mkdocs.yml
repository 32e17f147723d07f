site_name: specml
theme: {name: readthedocs, highlightjs: false}
markdown_extensions:
  - toc: {slugify: !!python/name:markdown.extensions.toc.slugify_unicode }
strict: true
validation: {anchors: warn, absolute_links: warn, unrecognized_links: warn, omitted_files: warn}
nav:
  - index.md
  - tutorial.md
  - data.md
  - structures.md
  - calculations.md
  - molecules.md
  - Commands:
      - commands/predict.md
      - commands/plot.md
      - commands/train.md
      - commands/evaluate.md
      - commands/benchmark.md
      - commands/tune.md
      - commands/explain.md
      - commands/screen.md
      - commands/match.md
      - commands/explore.md
      - commands/label.md
      - commands/data.md
      - commands/models.md
  - api.md
  - models.md
  - recipes.md
  - Methods: [uv-vis.md, flagship.md, density.md, infrared.md, kernels.md, dyes.md, water.md]
  - results.md
  - glossary.md
  - performance.md
  - extending.md
  - architecture.md
