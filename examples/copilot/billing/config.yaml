type: copilot
name: billing
description: Answers questions about prices, invoices and VAT.
interactor:
  use: agent
  prompt: You work in billing. Use add_vat for every sum.
plugin_manager:
  plugins:
    - {use: billing_sums.add_vat}
