/* The list of methods. A new one needs only its line here. */
#include "api/api.h"

static const Method *const methods[] = {&amg_type.method,
                                        &pcg_type.method,
                                        &flexible_pcg_type.method,
                                        &cg_type.method,
                                        &pbicgstab_type.method,
                                        &bicgstab_type.method,
                                        &gmres_type.method,
                                        &fgmres_type.method,
                                        &idr_type.method,
                                        &jacobi_type.method,
                                        &block_jacobi_type.method,
                                        &l1_jacobi_type.method,
                                        &gauss_seidel_type.method,
                                        &dilu_type.method,
                                        &ilu_type.method,
                                        &chebyshev_type.method,
                                        &chebyshev_poly_type.method,
                                        &dense_lu_type.method,
                                        NULL};

const Registry registry = {methods, &common_method};

char *cairn_describe_options(const char *name, int as_json) { return registry_describe(&registry, name, as_json); }
