"""Vapi's 600 end reasons, by pattern. Order matters: the first match wins."""

from watchdog.core.call import Ending

ENDINGS = {
    Ending.ACCOUNT_BLOCKED: [
        "*subscription-frozen",
        "*subscription-insufficient-credits",
        "*subscription-wallet-does-not-exist",
        "*fraud-check-failed",
    ],
    Ending.OVER_LIMIT: [
        "call.start.error-subscription-*",
        "call.start.error-vapi-number-*",
        "*enterprise-feature-not-available*",
    ],
    Ending.TRANSFER_FAILED: [
        "*error-transfer-failed",
        "*error-warm-transfer-*",
        "call.forwarding.operator-busy",
        "call.forwarding.no-answer",
        "customer-ended-call-*-transfer*",
    ],
    Ending.NORMAL: [
        "customer-ended-call",
        "assistant-ended-call*",
        "assistant-said-end-call-phrase",
        "assistant-forwarded-call",
        "assistant-request-returned-forwarding-phone-number",
        "exceeded-max-duration",
        "voicemail",
        "manually-canceled",
        "vonage-completed",
        "*twilio-completed-call",
        "*sip-completed-call",
        "*hook-executed-*",
        "*call-deleted",
    ],
    Ending.GAVE_UP: [
        "silence-timed-out",
        "customer-did-not-*",
        "customer-busy",
        "*caller-hungup-before-call-connect",
        "*did-not-receive-customer-audio",
    ],
    Ending.TELEPHONY_FAILED: [
        "twilio-*",
        "vonage-*",
        "sip-outbound-*",
        "*-sip-*",
        "phone-call-provider-*",
        "*providerfault-transport-never-connected",
        "call.start.error-get-transport",
    ],
    Ending.PLATFORM_FAILED: [
        "*worker-*",
        "assistant-*",
        "call.start.*",
        "call-start-error-*",
        "*configfault*",
        "*vapifault-transport-*",
        "*connection-to-transport-missing",
        "*chat-pipeline-failed-to-start",
    ],
    Ending.MODELS_FAILED: [
        "pipeline-*",
        "call.in-progress.error-pipeline-*",
        "call.in-progress.error-vapifault-*",
        "call.in-progress.error-providerfault-*",
    ],
}
