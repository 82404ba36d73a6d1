title: A Hopfield network recalls a picture
description: >
  Twenty-five sign neurons store a T and an L of 5 × 5 pixels by Hebb's rule: each picture
  adds 1/n between pixels that agree in it, and −1/n between those that differ. They start
  from a T with five wrong pixels and take turns. One round restores the T, which then stays.
ticks: 3
update: sequential
neurons:
  px:
    model: sign
    size: 25
    initial: [ 1, -1,  1,  1,  1,
              -1, -1,  1, -1,  1,
               1, -1,  1, -1, -1,
              -1, -1, -1, -1, -1,
              -1, -1,  1,  1, -1]
edges:  # parallel edges add up
  - from: &T [px.0..4, px.7, px.12, px.17, px.22]
    to: &not_T [px.5..6, px.8..11, px.13..16, px.18..21, px.23..24]
    weight: -1/25
    symmetric: true
  - {from: *T, to: *T, weight: 1/25, self_loops: false}
  - {from: *not_T, to: *not_T, weight: 1/25, self_loops: false}
  - from: &L [px.0, px.5, px.10, px.15, px.20..24]
    to: &not_L [px.1..4, px.6..9, px.11..14, px.16..19]
    weight: -1/25
    symmetric: true
  - {from: *L, to: *L, weight: 1/25, self_loops: false}
  - {from: *not_L, to: *not_L, weight: 1/25, self_loops: false}
expect:
  px:
    - &recalled [ 1,  1,  1,  1,  1,
                 -1, -1,  1, -1, -1,
                 -1, -1,  1, -1, -1,
                 -1, -1,  1, -1, -1,
                 -1, -1,  1, -1, -1]
    - *recalled
    - *recalled
