site_name: A manual
# Instant navigation goes by the sitemap, which needs this.
site_url: !ENV SITE_URL
theme:
  name: material
  font: false
  features: [navigation.instant, content.code.copy]
  palette:
    - scheme: default
      toggle: { icon: material/weather-night, name: Go dark }
    - scheme: slate
      toggle: { icon: material/weather-sunny, name: Go light }
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
extra_javascript: [groupscope/embed.js]
nav:
  - First: first.md
  - Second: deep/second.md
