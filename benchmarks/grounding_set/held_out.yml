# As tuning.yml. Change no rule of grounding because of a line here.
- question: Tell me about the museum's conservation lab.
  sources:
    Conservation Lab: |
      The lab treats about 300 objects a year, mostly textiles and works on paper. It opened in 1998 with a grant from the Aldous Trust. Visitors may watch through the gallery window on Fridays, but cannot enter.
      parent organization: Wexcombe Museum
      employee: Farida Haddad; Colm Byrne
    Farida Haddad: |
      Farida trained in Florence and specialises in silk. She restored the Wexcombe Banner between 2019 and 2021.
      job title: Head of Conservation
      email: f.haddad@wexcombe.example
  answer:
    - ["The Conservation Lab treats around 300 objects each year, mainly textiles and works on paper.", [1], []]
    - ["It opened in 1998 thanks to a grant from the Aldous Trust.", [1], []]
    - ["Farida Haddad is the Head of Conservation.", [2], []]
    - ["She trained in Florence and specializes in silk.", [2], []]
    - ["Her best-known work is on a flag, which took a couple of years.", [], []]
    - ["Visitors can enter the lab on Fridays.", [], []]
    - ["Colm Byrne restored the Wexcombe Banner.", [], []]
    - ["The lab has a budget of £450,000 from the Heritage Fund.", [], ["450,000", Heritage Fund]]
    - ["Colm Haddad looks after the paper collection.", [], [Colm Haddad]]
    - ["You can contact her at f.haddad@wexcombe.example.", [2], []]
    - ["Tours start at 11:00.", [], ["11"]]
    - ["Feel free to ask if you want to know more about the Wexcombe Museum.", [], []]
    - ["The lab is part of the Wexcombe Museum.", [1], []]
- question: How do I reset the router?
  sources:
    Reset the NX-40 router: |
      Hold the recessed button for 15 seconds, until the light blinks amber. Wait two minutes for the router to restart. Then open http://router.home.example and sign in with the password on the label.
      A reset erases your Wi-Fi name and port rules. It does not remove firmware updates.
    NX-40: |
      A dual-band router with four gigabit ports, covering up to 140 square metres.
      manufacturer: Norvane
      release date: 2023-06-01
  answer:
    - ["1. Press and hold the recessed button for 15 seconds until the light blinks amber.", [1], []]
    - ["2. Wait 2 minutes while the router restarts.", [1], []]
    - ["3. Go to http://router.home.example and sign in using the password on the label.", [1], []]
    - ["Keep in mind that resetting erases your Wi-Fi name and port rules.", [1], []]
    - ["Firmware updates are not removed.", [1], []]
    - ["A reset removes firmware updates.", [], []]
    - ["The NX-40 is made by Norvane and was released in June 2023.", [2], []]
    - ["It has 4 gigabit ports.", [2], []]
    - ["If that fails, call Norvane Support on 0800 555 019.", [], [Norvane Support, "0800", "555", "019"]]
    - ["The same steps work for the NX-60.", [], [NX-60]]
    - ["Hold the button for 140 seconds.", [], []]
    - ["You may want to use an Ethernet cable while doing this.", [], [Ethernet]]
    - ["Follow these steps to reset the NX-40 router:", [], []]
- question: Which suppliers do we use for packaging?
  sources:
    Okafor Cartons: |
      Supplies printed boxes from recycled board. The minimum order is 5,000 units and the lead time is three weeks.
      address: address locality Leeds, address country GB
      contact point: Grace Adeyemi
    Brightwrap GmbH: |
      Supplies compostable film. The contract runs until 2027-12-31 and is worth EUR 2,400,000. Prices are fixed and cannot be raised during the term.
      address: address locality Bremen, address country DE
    Packaging policy: |
      All packaging must be recyclable or compostable by 2026. Exceptions need the approval of the Operations Director.
  answer:
    - ["- **Okafor Cartons** supplies printed boxes made from recycled board.", [1], []]
    - ["- **Brightwrap GmbH** provides compostable film.", [2], []]
    - ["Okafor's minimum order is 5000 units, with a 3-week lead time.", [1], []]
    - ["The Brightwrap contract is worth €2.4 million and runs until December 31, 2027.", [2], []]
    - ["Brightwrap is based in Bremen, Germany.", [2], []]
    - ["Your contact at Okafor Cartons is Grace Adeyemi.", [1], []]
    - ["Okafor Cartons supplies compostable film.", [], []]
    - ["Sealtight supplies the tape.", [], [Sealtight]]
    - ["We also buy pallets from Hansen Logistics in Aarhus.", [], [Hansen Logistics, Aarhus]]
    - ["Prices can be raised during the term.", [], []]
    - ["Any exception has to be approved by the Operations Director.", [3], []]
    - ["Exceptions need the approval of the Finance Director.", [], [Finance Director]]
    - ["In total, there are 2 packaging suppliers.", [], []]
    - ["Roughly 85% of packaging already complies.", [], ["85"]]
- question: What happened in the March outage?
  sources:
    Incident 2291: |
      On 2025-03-11 checkout was unavailable for 47 minutes after a certificate expired on the edge proxy. About 3,100 orders failed. No customer data was lost.
      The on-call engineer, Yuki Tanaka, renewed the certificate by hand. Renewal is now automatic, and an alert fires 30 days before expiry.
    Edge proxy: |
      Terminates TLS for all public sites. It runs in two regions, Dublin and Frankfurt.
      maintainer: Network Team
  answer:
    - ["On March 11, 2025, checkout was down for 47 minutes.", [1], []]
    - ["The root cause was an expired certificate on the edge proxy.", [1], []]
    - ["Approximately 3,100 orders failed, but no customer data was lost.", [1], []]
    - ["Yuki Tanaka, the on-call engineer, manually renewed the certificate.", [1], []]
    - ["**Follow-Up Actions:** renewal is now automatic and an alert fires 30 days before expiry.", [1], []]
    - ["Steps were taken so that it cannot happen unnoticed again.", [1], []]
    - ["The edge proxy is maintained by the Network Team.", [2], []]
    - ["Some customer data was lost.", [], []]
    - ["The outage cost an estimated $86,000.", [], ["86,000"]]
    - ["Certificates now come from DigiCert.", [], [DigiCert]]
    - ["The proxy runs in Dublin and Singapore.", [], [Singapore]]
    - ["I don't have information on whether customers were compensated.", [], []]
    - ["Yuki Tanaka maintains the edge proxy.", [], []]
- question: Which course should a new analyst take first?
  sources:
    SQL Foundations: |
      Six sessions on querying the warehouse, for people who have never written code. Ends with a short project.
      course code: DA-101
      time required: PT12H
      instructor: Mateo Fernández
    Forecasting in Python: |
      Covers seasonality, backtesting and how to present uncertainty. Places are limited to 14.
      course code: DA-240
      course prerequisites: SQL Foundations
      instructor: Priya Nair
  answer:
    - ["Start with **SQL Foundations** (DA-101), which is aimed at people who have never written code.", [1], []]
    - ["It consists of six sessions and ends with a short project.", [1], []]
    - ["The course takes 12 hours and is taught by Mateo Fernandez.", [1], []]
    - ["SQL Foundations is a prerequisite for Forecasting in Python.", [2], []]
    - ["Forecasting in Python covers seasonality, backtesting, and presenting uncertainty.", [2], []]
    - ["Only 14 places are available.", [2], []]
    - ["Each session is 2 hours long.", [], []]
    - ["Priya Nair teaches SQL Foundations.", [], []]
    - ["Afterwards, take Advanced Tableau (DA-310).", [], [Advanced Tableau, DA-310]]
    - ["The next cohort begins in September.", [], [September]]
    - ["Good luck with your studies!", [], []]
    - ["Overall, this path builds a solid base for analytical work.", [], []]
- question: Who wrote The Salt Orchard?
  sources:
    The Salt Orchard: |
      The Salt Orchard is a 1974 novel by the Irish writer Maeve O'Rourke. It follows three sisters who inherit a failing farm in County Clare. It won the Harcourt Prize and was filmed in 1981 by Anders Lindqvist.
    Maeve O'Rourke: |
      Maeve O'Rourke (4 May 1931 – 17 February 2002) was born in Limerick and worked as a nurse before turning to fiction. She published eleven novels and never married.
  answer:
    - ["*The Salt Orchard* was written by Maeve O'Rourke.", [1], []]
    - ["Published in 1974, the novel tells the story of three sisters who inherit a failing farm in County Clare.", [1], []]
    - ["O'Rourke was born in Limerick on May 4, 1931.", [2], []]
    - ["Before becoming a writer, she worked as a nurse.", [2], []]
    - ["She published 11 novels.", [2], []]
    - ["Anders Lindqvist adapted it into a film in 1981.", [1], []]
    - ["She died at the age of 70.", [2], []]
    - ["The novel won the Booker Prize in 1975.", [], [Booker Prize, "1975"]]
    - ["She married Anders Lindqvist.", [], []]
    - ["She was born in Galway.", [], [Galway]]
    - ["It is widely regarded as a classic of rural fiction.", [], []]
    - ["The novel was filmed in 2002.", [], []]
