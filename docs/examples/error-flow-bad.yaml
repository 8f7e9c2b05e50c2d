format: voice-flow/1
engine: error-flow
name: Order line
flows:
  - name: Main
    nodes:
      - {id: ask, type: await_reply, text: "What is your order number?"}
      - {id: find_order, type: tool, effect: reads, timeoutMs: 5000, text: One moment.}
      - {id: tell, type: response, text: "Your order is {{status}}."}
    edges:
      - {source: ask, target: find_order}
      - {source: find_order, target: tell}
  - name: Error
    purpose: error
    default: true
    nodes:
      - {id: apologise, type: response, text: "Sorry: {{_error_flow_reason}}"}
      - {id: log_error, type: action, effect: creates, timeoutMs: 5000}
      - {id: start_again, type: goto, flow: Main}
    edges:
      - {source: apologise, target: log_error}
      - {source: log_error, target: start_again}
