weft_add_bench(weft_neural_bench SOURCES dnnl.c functions.c layers.c main.c
               LIBRARIES weft_neural_shared weft_dnnl ${CMAKE_DL_LIBS})

get_property(tiers GLOBAL PROPERTY WEFT_NEURAL_TIERS)
foreach(tier IN LISTS tiers)
  weft_add_limit(weft_neural_bench ${tier} limit.c)
endforeach()
set_target_properties(weft_neural_bench PROPERTIES ENABLE_EXPORTS ON)
