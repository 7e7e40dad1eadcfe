"""Read a sample of a red-team scan, and get numbers you can defend.

The stable interfaces are the command line, its JSON, the store's `v_` views and the `samplers`
package. The modules below this one are internal.
"""

__version__ = "0.1.0"
__all__ = ["__version__"]
