# `watchdog init` writes a file like this from your accounts. Or copy this to watchdog.yaml and edit it.
# Every key is described in docs/configuration.md.
# ${NAME} is read from the environment, or from a .env file beside the config.

# database: ${DATABASE_URL}               # postgresql://...; by default, SQLite in watchdog.db
# public_url: https://watch.example.com   # for webhooks, the fallback, and links in pages
# heartbeat: ${HEARTBEAT_URL}             # an outside monitor that notices if the watchdog stops

agency:                                   # who runs the lines, as runbooks and reports show it
  name: Example Agency
  phone: +1 202 555 0160
  # logo: logo.png

accounts:
  twilio:
    provider: twilio
    account_sid: ${TWILIO_ACCOUNT_SID}
    auth_token: ${TWILIO_AUTH_TOKEN}
    probe_from: +1 202 555 0199           # a Twilio number of yours that is used for nothing else
  retell:
    provider: retell                      # or vapi, or elevenlabs
    api_key: ${RETELL_API_KEY}

people:
  engineer:
    notify: ${ENGINEER_APPRISE_URL}       # slack://..., mailto://..., pagerduty://...
    phone: +1 202 555 0150

on_call:
  default:
    - notify: [engineer]
    - after: 10m                          # unless somebody has acknowledged
      call: [engineer]

lines:
  clinic:
    name: Example Dental
    timezone: America/New_York
    country: US
    hours: Mo-Fr 08:00-17:00; PH off
    public_number: (202) 555-0100         # what customers dial
    forwarding: all-calls                 # overflow or after-hours, if staff ring first
    agent_number: (202) 555-0101          # where it is forwarded; leave out if it is not
    # forwarding_off:                     # the phone company's own steps, for the runbook
    #   - Sign in to the phone company's site, and untick Forward all calls.
    # forwarding_on:
    #   - Tick it again.
    telephony: twilio                     # leave out unless agent_number is in this Twilio account
    agent:
      account: retell
      id: agent_0123456789
    staff_numbers: [(202) 555-0102]       # reach people without passing the agent
    fallback:
      ring: [(202) 555-0102]              # a direct line or a mobile; then voicemail
    backlog_owner: engineer               # told of callers to ring back; usually the front desk
    probe:
      question: What are your opening hours?
      expect: [eight, monday]
