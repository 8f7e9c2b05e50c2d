# The values in ${...} are the sandbox's, and are written to a .env file beside this one.
public_url: ${DEMO_URL}
keep_details: 45d
agency: {name: Example Voice Agency, logo: logo.svg, phone: +1 202 555 0140}

accounts:
  twilio:
    provider: twilio
    account_sid: ${DEMO_ACCOUNT_SID}
    auth_token: ${DEMO_AUTH_TOKEN}
    probe_from: +1 202 555 0199
    base_url: ${DEMO_SANDBOX}
    poll_every: 15m
  vapi: &platform
    provider: vapi
    api_key: ${DEMO_API_KEY}
    webhook_secret: ${DEMO_WEBHOOK_SECRET}
    base_url: ${DEMO_SANDBOX}
    poll_every: 15m
  elevenlabs: {<<: *platform, provider: elevenlabs}
  retell: {provider: retell, api_key: "${DEMO_API_KEY}", base_url: "${DEMO_SANDBOX}", poll_every: 15m}

people:
  engineer: {name: On-call engineer, notify: "${DEMO_INBOX}engineer"}
  director: {name: Agency director, notify: "${DEMO_INBOX}director"}
  dental-desk: {name: Dental front desk, notify: "${DEMO_INBOX}dental-desk"}
  plumbing-desk: {name: Plumbing dispatcher, notify: "${DEMO_INBOX}plumbing-desk"}
  vets-desk: {name: Veterinary reception, notify: "${DEMO_INBOX}vets-desk"}
  law-desk: {name: Law office manager, notify: "${DEMO_INBOX}law-desk"}
  salon-desk: {name: Salon reception, notify: "${DEMO_INBOX}salon-desk"}

on_call:
  default:
    - notify: [engineer]
    - {after: 15m, notify: [director]}
  dental:
    - notify: [engineer]
    - {after: 5m, notify: [dental-desk]}
    - {after: 15m, notify: [director]}

lines:
  dental:
    name: Example Dental
    timezone: America/New_York
    country: US
    hours: Mo-Fr 08:00-17:00
    public_number: +1 202 555 0100
    agent_number: +1 202 555 0101
    telephony: twilio
    agent: {account: vapi, id: agent_dental}
    fallback: {ring: [+1 202 555 0102]}
    on_call: dental
    backlog_owner: dental-desk
    probe: &probe {expect: [eight, monday], transcribe: false}
  plumbing:
    name: Example Plumbing
    timezone: America/Chicago
    country: US
    hours: Mo-Sa 07:00-18:00
    public_number: +1 312 555 0110
    telephony: twilio
    agent: {account: retell, id: agent_plumbing}
    fallback: {ring: [+1 312 555 0112]}
    backlog_owner: plumbing-desk
    probe: *probe
  vets:
    name: Example Animal Hospital
    timezone: America/Los_Angeles
    country: US
    hours: Mo-Fr 08:00-18:00
    public_number: +1 503 555 0120
    telephony: twilio
    agent: {account: elevenlabs, id: agent_vets}
    fallback: {ring: [+1 503 555 0122]}
    backlog_owner: vets-desk
    probe:
      <<: *probe
      requests:
        calendar:
          url: ${DEMO_CALENDAR}
          headers: {Authorization: "Bearer ${DEMO_CALENDAR_TOKEN}"}
          every: 15m
  law:  # forwarded to a number that the platform holds, so only a person can switch it
    name: Example Law Office
    timezone: America/Toronto
    country: CA
    hours: Mo-Fr 09:00-17:00
    public_number: +1 416 555 0130
    agent_number: +1 416 555 0131
    forwarding_off:
      - Sign in to the pretend phone company's site.
      - Under Call forwarding, choose Off, then Save.
    forwarding_on:
      - Sign in to the pretend phone company's site.
      - Under Call forwarding, choose All calls, enter 416 555 0131, then Save.
    staff_numbers: [+1 416 555 0132]
    agent: {account: vapi, id: agent_law}
    backlog_owner: law-desk
    probe: *probe
  salon:
    name: Example Hair Salon
    timezone: America/Denver
    country: US
    hours: Mo-Fr 09:00-18:00
    public_number: +1 303 555 0160
    telephony: twilio
    agent: {account: retell, id: agent_salon}
    fallback: {ring: [+1 303 555 0162]}
    backlog_owner: salon-desk
    probe: {<<: *probe, per_day: 2}
