// The smallest op that needs the shipped headers: a registration, a shape function and a kernel.
#include "tensorflow/core/framework/common_shape_fns.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace tf = tensorflow;

REGISTER_OP("AddOne")
    .Input("numbers: int32")
    .Output("successors: int32")
    .SetShapeFn(tf::shape_inference::UnchangedShape);

struct AddOne : tf::OpKernel {
  using tf::OpKernel::OpKernel;

  void Compute(tf::OpKernelContext* context) override {
    const tf::Tensor& input = context->input(0);
    tf::Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, input.shape(), &output));
    output->flat<int32_t>() = input.flat<int32_t>() + 1;
  }
};

REGISTER_KERNEL_BUILDER(Name("AddOne").Device(tf::DEVICE_CPU), AddOne);
