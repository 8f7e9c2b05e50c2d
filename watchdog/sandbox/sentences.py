"""The sandbox's stock sentences. Those in CLIPS have a recording, which lasts as long as their words."""

GREETING = "Thanks for calling. How can I help you today?"
LONG_GREETING = (
    "Thanks for calling. Before we begin, please note that this call may be recorded for training, "
    "and that in an emergency you should hang up and dial the emergency services. How can I help you?"
)
QUESTION = "What are your opening hours?"
REPLY = "We are open from eight to five, Monday to Friday."
WRONG_REPLY = "Sorry, I am not able to help with that."
FILLER = "Let me check that for you."
NOT_CHECKED = "I am sorry, I cannot look that up just now."
NOT_BOOKED = "I am sorry, I could not book that just now."
STILL_THERE = "Are you still there?"
MENU = "For appointments, press one. For anything else, press two."
UNAVAILABLE = "The person you are calling is not available. Please leave a message after the tone."
DISCONNECTED = "The number you have dialled is not in service. Please check the number and try again."
PLEASE_HOLD = "All of our staff are busy. Please hold, and your call will be answered in turn."
STOCK_APOLOGY = "We are sorry, an application error has occurred. Goodbye."
STAND_IN = "Another ordinary sentence would be spoken here."

CLIPS = {
    GREETING: "greeting",
    LONG_GREETING: "long-greeting",
    QUESTION: "question",
    REPLY: "reply",
    WRONG_REPLY: "wrong-reply",
    FILLER: "filler",
    NOT_CHECKED: "not-checked",
    MENU: "menu",
    UNAVAILABLE: "unavailable",
    DISCONNECTED: "disconnected",
    PLEASE_HOLD: "please-hold",
    STOCK_APOLOGY: "stock-apology",
    STAND_IN: "stand-in",
}
