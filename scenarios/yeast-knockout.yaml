title: Yeast without Cdc20 arrests in mitosis
description: >
  The cell cycle of budding yeast (Li, Long, Lu, Ouyang and Tang 2004, PNAS 101:4781), with
  Cdc20_Cdc14 clamped to 0. The cell enters mitosis on time, but nothing degrades its B-type
  cyclins, so Clb1_2 stays on and the G1 proteins Cdh1 and Sic1 never return.
ticks: 14
neurons:
  Cln3: &present {model: step, tie: hold, initial: 1}
  MBF: &absent {model: step, tie: hold}
  SBF: *absent
  Cln1_2: *absent
  Cdh1: *present
  Swi5: *absent
  Cdc20_Cdc14: {<<: *absent, clamp: 0}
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
  Clb5_6: [0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]
  Clb1_2: [0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]
  Cdh1:   [1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
  Sic1:   [1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
