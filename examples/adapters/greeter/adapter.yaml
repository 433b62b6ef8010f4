schema_version: 1
name: greeter
version: 1.0.0
description: Greets people by name.
source_url: https://example.org/adapters/greeter
sdk_protocol_version: 2
capabilities: [parallel_safe]
platforms:
  - os: linux
    arch: amd64
config_schema:
  fields:
    greeting:
      type: string
      description: The word to greet with.
      default: Hello
input_schema:
  fields:
    names:
      type: array
      required: true
      description: Whom to greet.
    shout:
      type: boolean
      default: false
output_schema:
  fields:
    message:
      type: string
      required: true
    reply_link:
      type: string
      description: Lets its holder answer the greeting.
      sensitive: true
secrets:
  - name: GREETER_SIGNING_KEY
    description: Signs the reply link.
    required: true
permissions: [network]
compatible_environments: [shell, sandbox]
container_image:
  ref: registry.example.org/adapters/greeter:1.0.0-image
  digest: sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
