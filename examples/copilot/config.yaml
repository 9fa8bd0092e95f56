# A support desk: the knowledge, an order book, and a second copilot for billing.
# Run it with `copilot-ld run examples/copilot/config.yaml`. The plugins need COPILOT_LD_MODEL.
type: copilot
name: support
storage: {use: memory}
user_interface: {use: terminal, prompt: "support> "}
interactor: {use: agent, agent: assistant}
assets:
  Opening hours: The support desk is open from 09:00 to 17:00, Monday to Friday.
resource_manager:
  resources:
    - {use: order_desk.OrderBook, name: orders}
plugin_manager:
  plugins:
    - {use: order_desk.Orders}
    - {copilot: billing/config.yaml}
