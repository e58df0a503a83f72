use super::{Code, Diagnostic, Diagnostics};

fn warned() -> Diagnostics {
    Diagnostic::warning("careful").into()
}

#[test]
fn only_an_error_makes_a_failure() {
    let mut diagnostics = warned();
    assert!(diagnostics.check().is_ok());
    assert!(diagnostics.append(warned()).is_ok());
    diagnostics.report(Diagnostic::warning("reported as a failure"));
    assert!(diagnostics.check().is_err());
    assert!(diagnostics[2].is_error());
}

#[test]
fn a_failure_without_an_error_becomes_an_internal_one() {
    let mut diagnostics = Diagnostics::new();
    assert_eq!(diagnostics.record(Ok::<_, Diagnostic>(1)), Ok(1));
    assert!(diagnostics.record(Err::<(), _>(warned())).is_err());
    assert!(diagnostics.has_errors() && diagnostics.has_code(Code::Internal));
}

#[test]
fn an_attempt_fails_only_by_its_own_errors() {
    let mut diagnostics = Diagnostics::from(Diagnostic::error("earlier"));
    assert_eq!(diagnostics.attempt(|_| Ok(1)), Ok(1));
    assert!(diagnostics.append(warned()).is_ok());
    let result = diagnostics.attempt(|diagnostics| {
        diagnostics.push(Diagnostic::error("not passed on"));
        Ok(1)
    });
    assert!(result.is_err());
}
