version: 2
updates:
  - package-ecosystem: github-actions
    directory: /
    schedule:
      interval: weekly
    cooldown:
      default-days: 7
    groups:
      actions:
        patterns: ['*']

  # An update of a bundled package fails CI until `npm run bundle` has been run on its branch.
  - package-ecosystem: npm
    directory: /
    schedule:
      interval: weekly
    cooldown:
      default-days: 7
    groups:
      packages:
        patterns: ['*']
        update-types: [minor, patch]
    ignore:
      # The types follow the runtime in action.yml.
      - dependency-name: '@types/node'
        update-types: ['version-update:semver-major']
      # ncc and typescript-eslint do not work with TypeScript 7.
      - dependency-name: typescript
        update-types: ['version-update:semver-major']
