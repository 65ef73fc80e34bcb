site_name: arcade_netsync
theme:
  name: readthedocs
exclude_docs: |
  make_pictures.py
  __pycache__/
validation:
  anchors: warn
nav:
  - Start: index.md
  - Tutorial: tutorial/README.md
  - Recipes: recipes/README.md
  - Making a game:
      - guides/which-game.md
      - guides/existing-game.md
      - guides/components.md
      - guides/controls.md
      - guides/messages.md
      - guides/physics.md
      - guides/shooting.md
      - guides/head-to-head.md
      - guides/secrets.md
      - guides/zones.md
      - guides/own-components.md
      - guides/testing.md
      - guides/troubleshooting.md
      - guides/demo.md
  - Playing it:
      - guides/finding.md
      - guides/browser.md
      - guides/screens.md
      - guides/saving.md
      - guides/seats.md
      - guides/new-host.md
      - guides/recordings.md
      - guides/packaging.md
      - guides/server.md
      - guides/relay.md
  - Reference:
      - reference/api.md
      - reference/settings.md
      - reference/sprites.md
      - reference/controls.md
      - reference/fields.md
      - reference/messages.md
      - reference/physics.md
      - reference/collisions.md
      - reference/secrets.md
      - reference/zones.md
      - reference/saves.md
      - reference/seats.md
      - reference/new-host.md
      - reference/connections.md
      - reference/relay.md
      - reference/browser.md
      - reference/testing.md
      - reference/errors.md
      - reference/limits.md
      - reference/security.md
      - reference/platforms.md
      - reference/performance.md
  - Inside:
      - reference/architecture.md
      - reference/protocol.md
      - reference/recording-format.md
      - reference/save-format.md
