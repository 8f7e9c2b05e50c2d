format: voice-flow/1
engine: error-flow
name: Order line
flows:
  - name: Main
    default: true
    nodes:
      - {id: ask, type: await_reply, text: "What is your order number?"}
      - {id: find_order, type: tool, effect: reads, timeoutMs: 5000, text: One moment.}
      - {id: tell, type: response, text: "Your order is {{status}}."}
      - {id: desk, type: transfer, to: "+12025550102"}
      - {id: mailbox, type: voicemail}
    edges:
      - {source: ask, target: find_order}
      - {source: find_order, target: tell, label: success}
      - {source: find_order, target: desk, label: failure}
      - {source: desk, target: mailbox, label: failure}
  - name: Error
    purpose: error
    subflow: true
    nodes:
      - {id: apologise, type: response, text: "Sorry, something went wrong on our side."}
      - {id: leave, type: goto, flow: Goodbye}
    edges:
      - {source: apologise, target: leave}
  - name: Goodbye
    purpose: hang_up
    subflow: true
    nodes:
      - {id: end, type: hang_up, text: Goodbye.}
