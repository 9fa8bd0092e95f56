# Model-written and model-labelled. Each line of an answer is [text, sources, invented]:
# the sources of which each alone supports it, and the numbers and names that it makes up.
- question: Who runs the bakery's wholesale side and how do I reach them?
  sources:
    Ines Carvalho: |
      Ines joined Larkspur Bakery in 2016 after eight years in hotel kitchens. She looks after cafés and restaurants that order more than 50 loaves a week.
      job title: Wholesale Manager
      email: ines@larkspur.example
      telephone: +44 20 7946 0321
      works for: Larkspur Bakery
    Larkspur Bakery: |
      A sourdough bakery with three shops in Bristol. Deliveries leave at 04:30 from Tuesday to Saturday. It does not deliver on bank holidays.
      founding date: 2009-03-14
      founder: Tom Whitlock
      number of employees: 42
  answer:
    - ["Ines Carvalho is the Wholesale Manager at Larkspur Bakery.", [1], []]
    - ["You can email her at ines@larkspur.example.", [1], []]
    - ["- **Phone:** +44 20 7946 0321", [1], []]
    - ["She has been with the bakery since 2016, following 8 years in hotel kitchens.", [1], []]
    - ["The bakery was founded by Tom Whitlock on March 14, 2009.", [2], []]
    - ["Deliveries leave at 4:30 AM, Tuesday to Saturday.", [2], []]
    - ["There are no deliveries on bank holidays.", [2], []]
    - ["The bakery also delivers on bank holidays.", [], []]
    - ["Her deputy is Paul Renner, who handles orders under 30 loaves.", [], [Paul Renner, "30"]]
    - ["Ines Whitlock founded the wholesale business.", [], [Ines Whitlock]]
    - ["Orders can also be sent to orders@larkspur.example.", [], [orders@larkspur.example]]
    - ["Let me know if you would like more details about Larkspur Bakery.", [], []]
    - ["Tom Whitlock is the Wholesale Manager.", [], []]
    - ["It employs 42 people across its three Bristol shops.", [2], []]
- question: What does the billing service depend on?
  sources:
    Ledgerline: |
      Ledgerline issues invoices and takes card payments. It retries a failed payment 3 times over 72 hours before it suspends the account.
      software version: 4.2.1
      software requirements: Keyring; Postbox
      maintainer: Payments Team
    Keyring: |
      Keyring stores API credentials and rotates them every 90 days. Access is logged and reviewed each quarter.
      programming language: Go
      maintainer: Security Team
    Postbox: |
      Postbox sends transactional email. It handled 1,200,000 messages in 2024, with 99.7% delivered within a minute.
      maintainer: Platform Team
  answer:
    - ["Ledgerline depends on two services, Keyring and Postbox.", [1], []]
    - ["1. **Keyring** stores API credentials and rotates them every 90 days.", [2], []]
    - ["2. **Postbox** is responsible for sending transactional email.", [3], []]
    - ["Postbox handled 1.2 million messages in 2024.", [3], []]
    - ["The current version of Ledgerline is v4.2.1.", [1], []]
    - ["Keyring is written in Go and maintained by the Security Team.", [2], []]
    - ["Keyring is maintained by the Platform Team.", [], []]
    - ["Failed payments are retried over 3 days.", [1], []]
    - ["It also relies on Stripe and PostgreSQL.", [], [Stripe, PostgreSQL]]
    - ["Kafka connects the two services.", [], [Kafka]]
    - ["About 99.9% of messages are delivered within a minute.", [], ["99.9"]]
    - ["I could not find who is on call for Postbox.", [], []]
    - ["Here are the services that Ledgerline requires:", [], []]
    - ["Additionally, access to Keyring is logged and reviewed quarterly.", [2], []]
- question: How much leave do I get?
  sources:
    Annual leave: |
      Full-time staff get 25 days of paid leave a year, plus public holidays. Up to five unused days may be carried into the next year. Leave is not paid out, except when you leave the company.
      Requests go through the People Portal at least two weeks ahead.
    Parental leave: |
      Either parent may take 16 weeks on full pay within the child's first year. Contractors are not eligible.
      date modified: 2025-01-06
  answer:
    - ["According to the annual leave policy, full-time staff get 25 days of paid leave per year.", [1], []]
    - ["You can carry over up to 5 unused days into the next year.", [1], []]
    - ["Submit your request through the People Portal at least two weeks in advance.", [1], []]
    - ["Either parent can take 16 weeks on full pay during the child's first year.", [2], []]
    - ["Contractors are eligible for parental leave.", [], []]
    - ["Contractors aren't eligible for parental leave.", [2], []]
    - ["Part-time staff get 18 days.", [], ["18"]]
    - ["Unused days expire on 31 March.", [], ["31", March]]
    - ["The parental leave policy was last updated in January 2025.", [2], []]
    - ["Full-time staff get 16 days of paid leave a year.", [], []]
    - ["Requests go through Workday.", [], [Workday]]
    - ["If in doubt, ask your manager.", [], []]
    - ["**Important Note:** leave is only paid out when you leave the company.", [1], []]
- question: Compare the two tents.
  sources:
    Ridgeway 2: |
      A freestanding two-person tent for three seasons. The flysheet is silicone-coated nylon with a 3,000 mm hydrostatic head.
      sku: RW-200
      weight: 1.85 kg
      offers: price 349.00, price currency EUR
      aggregate rating: rating value 4.6, review count 212
    Fellside Solo: |
      A single-pole shelter for one, pitched with a trekking pole. It packs to the size of a water bottle.
      sku: FS-110
      weight: 640 g
      offers: price 219.50, price currency EUR
  answer:
    - ["| Ridgeway 2 | 1.85 kg | €349 |", [1], []]
    - ["| Fellside Solo | 640 g | €219.50 |", [2], []]
    - ["The Ridgeway 2 (RW-200) is a freestanding tent for two people.", [1], []]
    - ["It is rated 4.6 from 212 reviews.", [1], []]
    - ["Its flysheet has a hydrostatic head of 3000 mm.", [1], []]
    - ["The Fellside Solo is €129.50 cheaper.", [], []]
    - ["The Fellside Solo packs down to about the size of a water bottle.", [2], []]
    - ["The Fellside Solo (FS-120) uses Dyneema fabric.", [], [FS-120, Dyneema]]
    - ["Both come with a 10-year warranty.", [], ["10"]]
    - ["For solo trips, I'd recommend the lighter one.", [], []]
    - ["The Fellside Solo is a freestanding tent.", [], []]
    - ["Would you like the weight of the Ridgeway 2 in pounds?", [], []]
- question: Who is on the trial's steering group?
  sources:
    HALCYON Steering Group: |
      Oversees the HALCYON trial, a Phase II study of inhaled veltrazine in 240 adults with severe asthma. It meets monthly.
      member: Dr. Amara Osei; Jörg Müller; Li Wen
    Amara Osei: |
      A respiratory physician at St. Brendan's Hospital who chairs the group. She has led four earlier asthma studies.
    Jörg Müller: |
      job title: Trial Statistician
      Jörg wrote the analysis plan and sees only blinded data.
  answer:
    - ["- Dr. Amara Osei, a respiratory physician who chairs the group", [2], []]
    - ["- Jorg Muller, the trial statistician", [3], []]
    - ["- Li Wen", [1], []]
    - ["- Hannah Brooks", [], [Hannah Brooks]]
    - ["The group meets once a month and oversees the HALCYON trial.", [1], []]
    - ["HALCYON is a Phase 2 study involving 240 adults with severe asthma.", [1], []]
    - ["HALCYON is a Phase III study of inhaled veltrazine.", [], [Phase III]]
    - ["Dr. Osei works at St. Brendan's Hospital.", [2], []]
    - ["The FDA approved the protocol in 2022.", [], [FDA, "2022"]]
    - ["Müller's analysis plan was written before the trial began and reviewed by outside experts.", [], []]
    - ["Li Wen chairs the steering group.", [], []]
    - ["The sources do not say what Li Wen's role is.", [], []]
- question: When is the next all-hands?
  sources:
    Autumn all-hands: |
      The whole company meets to hear the results for the third quarter. Lunch is provided. Remote staff can join by video, and a recording is posted the next day.
      start date: 2026-10-08T14:00
      duration: PT1H30M
      location: Harbour Room
      organizer: Nadia Rahman
    Harbour Room: |
      The largest room in the Leith office, on the second floor. It seats 120 and has step-free access.
  answer:
    - ["The Autumn all-hands starts on October 8, 2026 at 2:00 PM.", [1], []]
    - ["It lasts 90 minutes.", [1], []]
    - ["It takes place in the Harbour Room and is organized by Nadia Rahman.", [1], []]
    - ["The Harbour Room is on the 2nd floor of the Leith office and seats 120 people.", [2], []]
    - ["The meeting covers the Q3 results.", [1], []]
    - ["Remote staff can join via Zoom.", [], [Zoom]]
    - ["A recording will be available the next day.", [1], []]
    - ["Lunch is not provided.", [], []]
    - ["The following one is on November 12.", [], [November, "12"]]
    - ["Details are at https://intranet.example/all-hands.", [], ["https://intranet.example/all-hands"]]
    - ["Hope that helps!", [], []]
