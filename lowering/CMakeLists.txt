add_library(
  sdlc-lowering STATIC
  pipeline.cpp
  analysis/extents.cpp analysis/loop_plan.cpp analysis/maps.cpp analysis/pairs.cpp analysis/stages.cpp
  sstep/ahead.cpp sstep/basis.cpp sstep/blocks.cpp sstep/builder.cpp sstep/chains.cpp sstep/choice.cpp sstep/guard.cpp
  sstep/panels.cpp sstep/phases.cpp sstep/s_step.cpp sstep/span.cpp sstep/steps.cpp sstep/variant.cpp sstep/wide.cpp
  simplify/hoist.cpp simplify/infer_extents.cpp simplify/inline_maps.cpp simplify/inspect_matrices.cpp
  simplify/narrow_pairs.cpp simplify/repeats.cpp simplify/scalar_patterns.cpp simplify/structure_patterns.cpp
  simplify/tidy.cpp simplify/updates.cpp simplify/widen_sums.cpp
  partition/axis_classes.cpp partition/blocks.cpp partition/local_kernel.cpp partition/local_map.cpp
  partition/local_ops.cpp partition/local_read.cpp partition/local_space.cpp partition/model.cpp
  partition/narrow_extents.cpp partition/parameters.cpp partition/partition.cpp partition/reductions.cpp
  partition/regrouping.cpp partition/split_routines.cpp partition/terms.cpp
  fuse/clusters.cpp fuse/form_sweeps.cpp fuse/merge_stages.cpp fuse/pack_operands.cpp fuse/recompute_pairs.cpp
  fuse/reorder_loops.cpp fuse/rotate_loops.cpp
  memory/plan_memory.cpp
  neighbours/deepen_halos.cpp neighbours/footprint.cpp neighbours/ghost_loop.cpp neighbours/overlap_halos.cpp
  neighbours/tile_time.cpp
  cpu/body.cpp cpu/collectives.cpp cpu/contraction.cpp cpu/emitter.cpp cpu/frame.cpp cpu/host_values.cpp cpu/inline_math.cpp
  cpu/loop_nest.cpp cpu/machine_code.cpp cpu/math_functions.cpp cpu/place.cpp cpu/results.cpp cpu/scalar_ops.cpp
  cpu/schedule.cpp cpu/stage_code.cpp cpu/sweep_plan.cpp cpu/target.cpp)
sdlc_use_mlir(sdlc-lowering)
