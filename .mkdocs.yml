site_name: arcade_netsync
theme:
  name: readthedocs
exclude_docs: |
  make_pictures.py
  __pycache__/
validation:
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            show_source: false
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_signature_annotations: true
            members_order: source
            filters: ["!^_"]
            docstring_options:
              warnings: false
nav:
  - Start: index.md
  - Tutorial: tutorial/README.md
  - The demo: demo.md
  - Making a game:
      - existing-game.md
      - recipes.md
      - components.md
      - own-components.md
      - gamepads.md
      - messages.md
      - secrets.md
      - physics.md
      - shooting.md
      - head-to-head.md
      - zones.md
      - testing.md
      - troubleshooting.md
  - Running it:
      - settings.md
      - finding.md
      - server.md
      - saving.md
      - seats.md
      - new-host.md
      - packaging.md
      - recordings.md
      - security.md
  - Reference:
      - api.md
      - limits.md
      - platforms.md
      - performance.md
      - architecture.md
      - protocol.md
      - save-format.md
