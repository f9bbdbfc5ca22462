# memagen recipes run weekly_report.yaml --set week=12 --allow 'fs_write:reports/*'
name: weekly_report
description: Write a week's report from its notes and the git history.
parameters:
  week: {type: integer, description: "The notes are in notes/WEEK.md."}
steps:
  - parallel:
      - id: notes
        tool: fs_read
        args: {path: "notes/{{ week }}.md"}
      - id: commits
        tool: shell_execute
        args: {command: git log --since=1.week --oneline}
        on_error: continue
  - id: report
    prompt: |
      Write a short weekly report, with the headings Done and Next.

      Notes:
      {{ steps.notes.output }}
      {% if steps.commits.ok %}
      Commits:
      {{ steps.commits.output }}
      {% endif %}
  - tool: fs_write
    args: {path: "reports/week-{{ week }}.md", content: "{{ steps.report.output }}"}
output: "Wrote reports/week-{{ week }}.md"
