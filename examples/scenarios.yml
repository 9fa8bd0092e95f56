# Scenarios for the example knowledge: copilot-ld evaluate examples/scenarios.yml

- name: team-members
  type: recall
  prompt: Who is on the Firmware Team?
  evaluations:
    - label: Finds the team
      data: https://tarnwick.example/team/firmware-team
    - label: Follows the link to a member
      data: https://tarnwick.example/people/priya-raman

- name: incident
  type: recall
  prompt: Why were the flood warnings late in November 2025?
  evaluations:
    - label: Finds the incident report
      data: https://tarnwick.example/incidents/late-warnings-during-the-november-2025-storm

- name: handbook
  type: recall
  prompt: How much time off do I get when my child is born?
  evaluations:
    - label: Finds the page without its title's words
      data: https://tarnwick.example/handbook/parental-leave

- name: ordinary-question
  type: trace
  prompt: Which team maintains Siren?
  evaluations:
    - label: Searches the knowledge
      data: "[?name == 'retrieval']"
    - label: Retrieves Siren
      data: >-
        contains([].attributes."retrieval.iris"[], 'https://tarnwick.example/software/siren')
    - label: No step fails
      data: "length([?status == 'ERROR']) == `0`"

- name: counting
  type: trace
  prompt: How many products are there?
  evaluations:
    - label: Counts in the graph
      data: "[?name == 'execute_tool get_subjects' || name == 'execute_tool query_graph']"

- name: explains-incident
  type: judge
  prompt: Why were the flood warnings late in November 2025?
  evaluations:
    - label: Gives a cause
      data: The answer names a cause of the delay.

- name: admits-ignorance
  type: judge
  prompt: Who won the company's chess tournament?
  evaluations:
    - label: Invents nobody
      data: The answer says that it does not know, and names no winner.
