- id: watchdog-audit
  name: audit voice-agent exports
  description: Check agent exports for what a caller hears when something fails.
  language: python
  entry: watchdog audit
  # Exports refer to one another, so the whole folder is audited whichever of its files changed.
  args: [.]
  pass_filenames: false
  files: '(?i)\.(json|ya?ml|md)$'
