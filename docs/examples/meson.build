own_context = executable('own-context', 'own-context.c', dependencies: cl_dep)
own_element = shared_module('gstown', 'own-element.c', dependencies: cl_dep)
