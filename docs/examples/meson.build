own_context = executable('own-context', 'own-context.c', dependencies: cl_dep)
