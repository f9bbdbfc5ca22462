# Every weekday at eight, with nobody there to ask. Put your own page and address below, then:
#
#   memagen toggles loosen email.auto_send
#   memagen recipes add page_digest.yaml
#   memagen recipes schedule page_digest --cron '0 8 * * mon-fri' \
#       --allow 'net_fetch:https://example.org/*' --allow email_send:me@example.org
#   memagen worker
#
# The model that reads the page has no tools, and cannot change where the mail goes.
name: page_digest
description: Fetch a web page and mail a short summary of it.
parameters:
  url: {type: string, default: "https://example.org/news"}
steps:
  - id: page
    tool: net_fetch
    args: {url: "{{ url }}"}
    retries: 3
    timeout: 1m
  - id: summary
    prompt: |
      Summarise this page in at most five bullet points.

      {{ steps.page.output | truncate(8000) }}
    retries: 1
  - tool: email_send
    args:
      to: [me@example.org]
      subject: "Digest for {{ today }}"
      body: |
        {{ steps.summary.output }}

        From {{ url }}
