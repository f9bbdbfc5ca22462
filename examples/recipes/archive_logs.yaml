# memagen recipes run archive_logs.yaml --set days=30 --allow 'shell_execute:find *' --allow 'shell_execute:gzip *'
name: archive_logs
description: Compress the log files that are older than some days, once you have seen the list.
parameters:
  folder: {type: string, default: logs}
  days: {type: integer, default: 30}
steps:
  - id: old
    tool: shell_execute
    args: {command: "find ./{{ folder }} -type f -name '*.log' -mtime +{{ days }}"}
  - approval: |
      Compress {{ steps.old.lines | length }} files?
      {{ steps.old.output }}
    when: steps.old.lines
  - tool: shell_execute
    for_each: steps.old.lines
    args: {command: "gzip {{ item }}"}
output: "Compressed {{ steps.old.lines | length }} files."
