//! What every background task needs: staying awake, and reporting an error that nobody waits for.

/// Keeps the worker alive during `work`. Chrome does not count a pending fetch or model call as activity.
pub async fn awake<T>(work: impl Future<Output = T>) -> T {
    futures::future::select(std::pin::pin!(work), std::pin::pin!(heartbeat())).await.factor_first().0
}

/// Never resolves.
pub async fn heartbeat<T>() -> T {
    loop {
        chrome::sleep(20_000).await;
        chrome::runtime::stay_awake().await;
    }
}

/// For a call whose failure the user can do nothing about.
pub fn log<T>(result: Result<T, impl std::fmt::Display>) {
    if let Err(error) = result {
        chrome::warn(&error.to_string());
    }
}
