name: streamcert
description: Certify an LLM or agent stream, with a job summary, annotations and an HTML report.
inputs:
  command:
    description: One of check, server and reader.
    required: true
  args:
    description: The command's arguments, as you would type them in bash. Pass secrets in `env`.
    required: true
  reports:
    description: The folder for report.json, report.html, report.md and junit.xml.
    default: streamcert-reports
runs:
  using: composite
  steps:
    - name: Install streamcert
      shell: bash
      env:
        STREAMCERT_REPOSITORY: ${{ github.action_repository }}
        STREAMCERT_REF: ${{ github.action_ref }}
      run: |
        command -v streamcert > /dev/null && exit
        root=$RUNNER_TEMP/streamcert
        mkdir -p "$root/bin"
        cd "$root/bin"
        release=$GITHUB_SERVER_URL/$STREAMCERT_REPOSITORY/releases/download/$STREAMCERT_REF
        if [ -n "$STREAMCERT_REF" ] && curl -fsSL --retry 2 -o ../built.tar.gz "$release/streamcert-$RUNNER_OS-$RUNNER_ARCH.tar.gz"; then
          tar -xzf ../built.tar.gz
        else
          cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$root"
        fi
        echo "$root/bin" >> "$GITHUB_PATH"
    - name: Run streamcert
      shell: bash
      env:
        STREAMCERT_COMMAND: ${{ inputs.command }}
        STREAMCERT_ARGS: ${{ inputs.args }}
        STREAMCERT_REPORTS: ${{ inputs.reports }}
      run: |
        eval "args=($STREAMCERT_ARGS
        )"
        out=$STREAMCERT_REPORTS status=0
        rm -f "$out/report.json"
        streamcert "$STREAMCERT_COMMAND" -f json -o "$out/report.json" -f html -o "$out/report.html" \
          -f markdown -o "$out/report.md" -f junit -o "$out/junit.xml" "${args[@]}" || status=$?
        if [ -f "$out/report.json" ]; then
          cat "$out/report.md" >> "$GITHUB_STEP_SUMMARY"
          streamcert matrix "$out/report.json" -f github || true
        fi
        exit $status
