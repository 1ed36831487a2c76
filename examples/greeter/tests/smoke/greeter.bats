#!/usr/bin/env bats

bats_require_minimum_version 1.5.0

@test "The greetings are in the wheel" {
  py <<'PY'
import greeter

greeting = greeter.greet("world", "fr")
assert greeting == "Bonjour, world!", greeting
PY
}

# bats test_tags=cli
@test "The command greets" {
  run -0 greet world
  [ "$output" = "Hello, world!" ]
}

# bats test_tags=cli
@test "The command needs a name" {
  run -2 greet
  grep -q "required: name" <<<"$output"
}
