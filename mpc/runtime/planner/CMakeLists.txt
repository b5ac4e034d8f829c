target_sources(tercet_runtime PRIVATE
  checks.cc forms.cc fusion.cc linear.cc local_steps.cc lowerer.cc nonlinear.cc plan_cache.cc
  planner.cc products.cc protocol_steps.cc rehearsal.cc scaling.cc sorting.cc wires.cc)
