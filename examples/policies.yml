# Copy this file to config/policies.yml in the home folder; `serve --demo` does so for you.
default: allow
policies:
  # Everyone can look up a colleague. Only the group hr also sees what the hr folder says of them.
  - name: hr-only
    sources: ["**/hr/**"]
    allow: {groups: [hr]}
