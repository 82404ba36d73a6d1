title: The cell cycle of budding yeast
description: >
  Eleven proteins and complexes switch each other on and off, and keep their state when their
  inputs cancel (Li, Long, Lu, Ouyang and Tang 2004, PNAS 101:4781). From Start, where Cln3
  has just appeared, the cell passes through S, G2 and M and rests in G1 after 12 ticks.
ticks: 14
neurons:
  Cln3: &present {model: step, tie: hold, initial: 1}
  MBF: &absent {model: step, tie: hold}
  SBF: *absent
  Cln1_2: *absent
  Cdh1: *present
  Swi5: *absent
  Cdc20_Cdc14: *absent
  Clb5_6: *absent
  Sic1: *present
  Clb1_2: *absent
  Mcm1_SFF: *absent
edges:
  - {from: Cln3, to: [SBF, MBF]}
  - {from: SBF, to: Cln1_2}
  - {from: MBF, to: Clb5_6}
  - {from: Clb5_6, to: [Clb1_2, Mcm1_SFF]}
  - {from: Clb1_2, to: [Mcm1_SFF, Cdc20_Cdc14]}
  - {from: Mcm1_SFF, to: [Clb1_2, Cdc20_Cdc14, Swi5]}
  - {from: Cdc20_Cdc14, to: [Sic1, Cdh1, Swi5]}
  - {from: Swi5, to: Sic1}
  - {from: [Cln1_2, Clb5_6, Clb1_2], to: [Sic1, Cdh1], weight: -1}
  - {from: [Sic1, Cdc20_Cdc14], to: [Clb5_6, Clb1_2], weight: -1}
  - {from: Clb1_2, to: [SBF, MBF, Swi5], weight: -1}
  - {from: Cdh1, to: Clb1_2, weight: -1}
  - from: &decaying [Cln3, Cln1_2, Swi5, Cdc20_Cdc14, Mcm1_SFF]
    to: *decaying
    connect: one_to_one
    weight: -1
expect:
  "*":  # a row for each tick, with the neurons in the order above
    - [0, 1, 1, 0, 1, 0, 0, 0, 1, 0, 0]  # G1
    - [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0]
    - [0, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0]
    - [0, 1, 1, 1, 0, 0, 0, 1, 0, 0, 0]  # S
    - [0, 1, 1, 1, 0, 0, 0, 1, 0, 1, 1]  # G2
    - [0, 0, 0, 1, 0, 0, 1, 1, 0, 1, 1]  # M
    - [0, 0, 0, 0, 0, 1, 1, 0, 0, 1, 1]
    - [0, 0, 0, 0, 0, 1, 1, 0, 1, 1, 1]
    - [0, 0, 0, 0, 0, 1, 1, 0, 1, 0, 1]
    - [0, 0, 0, 0, 1, 1, 1, 0, 1, 0, 0]
    - [0, 0, 0, 0, 1, 1, 0, 0, 1, 0, 0]  # G1
    - &resting [0, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0]
    - *resting
    - *resting
