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
  - The demo: guides/demo.md
  - Making a game:
      - guides/existing-game.md
      - recipes/README.md
      - guides/components.md
      - guides/own-components.md
      - guides/gamepads.md
      - guides/messages.md
      - guides/secrets.md
      - guides/physics.md
      - guides/shooting.md
      - guides/head-to-head.md
      - guides/zones.md
      - guides/testing.md
      - guides/troubleshooting.md
      - guides/relay.md
  - Running it:
      - reference/settings.md
      - guides/finding.md
      - guides/server.md
      - guides/saving.md
      - guides/seats.md
      - guides/new-host.md
      - guides/packaging.md
      - guides/recordings.md
      - reference/security.md
  - Reference:
      - reference/api.md
      - reference/limits.md
      - reference/platforms.md
      - reference/performance.md
      - reference/architecture.md
      - reference/protocol.md
      - reference/save-format.md
