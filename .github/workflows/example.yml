# An example to copy. In your own repository, name this one and a commit in place of `./`, and start your own server.
name: Example
on: workflow_dispatch
permissions:
  contents: read
jobs:
  conformance:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: Check saved streams
        uses: ./
        with:
          command: check
          args: fixtures/openai-chat/text.sse fixtures/anthropic/tool-call.sse
          reports: streamcert-reports/captures
      - name: Start the server
        run: |
          streamcert serve --listen 8000 --scenario generators/text.json &
          curl --fail --retry 20 --retry-connrefused --retry-delay 1 http://127.0.0.1:8000/v1/models
      - name: Certify it
        uses: ./
        with:
          command: server
          args: http://127.0.0.1:8000/v1 --model demo --case text --case headers
          reports: streamcert-reports/server
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: streamcert-reports
          path: streamcert-reports
