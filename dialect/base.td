// The dialect, its types and its one interface. docs/ir.md has examples.
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Sdl_Dialect : Dialect {
  let name = "sdl";
  let cppNamespace = "::sdlc::sdl";
  let summary = "Array programs on immutable values with run-time extents";
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::func::FuncDialect", "::mlir::math::MathDialect",
                           "::mlir::scf::SCFDialect"];
  let hasConstantMaterializer = 1;
  let useDefaultTypePrinterParser = 1;
}

class Sdl_Op<string mnemonic, list<Trait> traits = []> : Op<Sdl_Dialect, mnemonic, traits>;

def Sdl_Layout : TypeDef<Sdl_Dialect, "Layout"> {
  let mnemonic = "layout";
  let summary = "a sparse matrix stored for repeated products";
}

def Sdl_Integer : AnyTypeOf<[I32, I64]>;
def Sdl_Float : AnyTypeOf<[F32, F64]>;
def Sdl_Scalar : AnyTypeOf<[I1, I32, I64, F32, F64]>;
def Sdl_Array : Non0RankedTensorOf<[I1, I32, I64, F32, F64]>;
def Sdl_Value : AnyTypeOf<[Sdl_Scalar, Sdl_Array]>;

def Sdl_Combiner : I32EnumAttr<"Combiner", "how a stored value joins the one already there", [
  I32EnumAttrCase<"Assign", 0, "assign">, I32EnumAttrCase<"Add", 1, "add">, I32EnumAttrCase<"Mul", 2, "mul">,
  I32EnumAttrCase<"Min", 3, "min">, I32EnumAttrCase<"Max", 4, "max">]> {
  let cppNamespace = "::sdlc::sdl";
}

def Sdl_IndexSpaceInterface : OpInterface<"IndexSpaceInterface"> {
  let cppNamespace = "::sdlc::sdl";
  let description = [{
    What passes know of an op that computes on arrays: its indices, and how it reads and writes along each.
  }];
  let methods = [
    InterfaceMethod<"The op's indices and accesses.", "::sdlc::sdl::IndexSpace", "describe">,
    InterfaceMethod<"The values that the results start as.", "::mlir::OperandRange", "getInits", (ins), [{
      return $_op.getInits();
    }]>,
    InterfaceMethod<"Whether the results are a linear function of these values taken together.", "bool",
                    "isLinearIn", (ins "::mlir::ValueRange":$values)>];
}

class Sdl_ElementOf<string element, string array> : TypesMatchWith<
    element # " has the element type of " # array, array, element, "::mlir::getElementTypeOrSelf($_self)">;
