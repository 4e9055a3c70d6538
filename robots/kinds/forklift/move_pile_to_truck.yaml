version: 1
name: move_pile_to_truck
summary: Take a whole pile to the truck
title: move all of aisle {aisle} pile {pile} onto the truck
phrases:
  - take the whole pile from {aisle} {pile} to the truck
  - load the whole pile from {aisle} {pile}
  - go and collect the whole pile of bales from {aisle} {pile} and put it on the truck
  - the whole from {aisle} {pile}
  - take from {aisle} {pile} to the truck
parameters:
  aisle: aisle
  pile: pile
requires:
  - bales on aisle {aisle} pile {pile} or carrying
  - aisle {aisle} pile {pile} fits on the truck
on_failure:
  retry: 1
  call_supervisor: true
steps:
  - label: clear the forks
    if: carrying
    steps:
      - warn: "It already carries a bale: that one goes to the truck."
      - label: park at the truck
        do: park
      - label: stack it
        do: stack_bale
  - label: each bale
    repeat: 100
    while: bales on aisle {aisle} pile {pile}
    steps:
      - label: park at the pile
        do: park
        with:
          aisle: {aisle}
          pile: {pile}
      - label: take the top bale
        do: take_bale
        with:
          aisle: {aisle}
          pile: {pile}
      - label: park at the truck
        do: park
      - label: stack it
        do: stack_bale
  - label: return to rest
    do: return_to_rest
  - announce: All of aisle {aisle} pile {pile} is on the truck.
